from ganeval_numba.core.samples import Samples as Samples
from ganeval_numba.inputs.extractors.choice import load_extractor as load_extractor
from ganeval_numba.inputs.extractors.extracted import Extracted as Extracted
from ganeval_numba.inputs.extractors.extraction import Extractor as Extractor
from ganeval_numba.inputs.images.sets import load_images as load_images
from ganeval_numba.inputs.loading import load_samples as load_samples
from ganeval_numba.inputs.statistics import write_statistics as write_statistics
from ganeval_numba.studies.answers import read_study_answers as read_study_answers
