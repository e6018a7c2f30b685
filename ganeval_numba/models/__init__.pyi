from ganeval_numba.datasets.digits import Digits as Digits
from ganeval_numba.datasets.digits import load_digits as load_digits
from ganeval_numba.models.mlp import MLP as MLP
from ganeval_numba.models.mlp import Adam as Adam
from ganeval_numba.models.training import CollapseWarning as CollapseWarning
from ganeval_numba.models.training import TrainingStep as TrainingStep
from ganeval_numba.models.training import refine_discriminator as refine_discriminator
