from . import lab as lab
from .contours.detect import difference_image as difference_image
from .contours.detect import edge_curves as edge_curves
from .contours.detect import minimal_length as minimal_length
from .contours.detect import smooth_contours as smooth_contours
from .contours.operator import ArcOperator as ArcOperator
from .contours.operator import arc_operator as arc_operator
from .curves import Curves as Curves
from .curves import as_curves as as_curves
from .decoding import read_image as read_image
from .images import to_grey as to_grey
from .nfa import log_binomial_tail as log_binomial_tail
from .nfa import log_mann_whitney_tail as log_mann_whitney_tail
from .nfa import log_normal_tail as log_normal_tail

__version__: str
