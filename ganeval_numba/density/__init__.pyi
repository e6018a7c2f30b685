from ganeval_numba.density.ais import AnnealedBound as AnnealedBound
from ganeval_numba.density.ais import Decoder as Decoder
from ganeval_numba.density.ais import LikelihoodSandwich as LikelihoodSandwich
from ganeval_numba.density.ais import annealed_importance_sampling as annealed_importance_sampling
from ganeval_numba.density.ais import bidirectional_monte_carlo as bidirectional_monte_carlo
