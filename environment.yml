# conda env create -f environment.yml && conda activate acontrario && pip install --no-deps -e .
name: acontrario
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - anywidget>=0.9.13
  - ezdxf>=1.3
  - filelock>=3.13
  - imagecodecs>=2026.3.6
  - ipykernel>=6.29,<7
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - nbconvert-core>=7.16.5
  - networkx>=3.0
  - numba>=0.61
  - numpy>=2.0
  - orjson>=3.10
  - papermill>=2.6
  - pillow>=11.3
  - py-opencv>=4.10
  - scikit-image>=0.25
  - scipy>=1.13
  - tifffile>=2024.9.20
  - tqdm>=4.66
  - pip:
      - pi-heif>=0.21
