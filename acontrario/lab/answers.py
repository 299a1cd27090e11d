"""The results of the course's answers, which stay folded until a student opens them."""

import html

from IPython.display import display


def show_answer(exercise: int, text: str) -> None:
    """Print the result of an exercise under a fold.

    JupyterLab opens a cell's output whenever the cell runs, so `print` would give the answer away.

    Parameters
    ----------
    exercise
        Its number, which is all that shows at first.
    text
        The result, in a few sentences.
    """
    folded = f"<details><summary>Result of exercise {exercise}</summary><p>{html.escape(text)}</p></details>"
    display({"text/html": folded, "text/plain": f"Exercise {exercise}: {text}"}, raw=True)
