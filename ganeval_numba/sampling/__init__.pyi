from ganeval_numba.sampling.calibration import calibrate as calibrate
from ganeval_numba.sampling.calibration import calibration_z as calibration_z
from ganeval_numba.sampling.drs import (
    discriminator_rejection_sample as discriminator_rejection_sample,
)
from ganeval_numba.sampling.mh_gan import mh_gan_sample as mh_gan_sample
from ganeval_numba.sampling.resampling import Draws as Draws
