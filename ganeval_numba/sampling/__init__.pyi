from ganeval_numba.sampling.calibration import Calibration as Calibration
from ganeval_numba.sampling.calibration import calibrate as calibrate
from ganeval_numba.sampling.calibration import calibration_z as calibration_z
from ganeval_numba.sampling.resampling import Draws as Draws
from ganeval_numba.sampling.streamed import ChainSamples as ChainSamples
from ganeval_numba.sampling.streamed import RejectionSamples as RejectionSamples
from ganeval_numba.sampling.streamed import (
    discriminator_rejection_sample as discriminator_rejection_sample,
)
from ganeval_numba.sampling.streamed import mh_gan_sample as mh_gan_sample
