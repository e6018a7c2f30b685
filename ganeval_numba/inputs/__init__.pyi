from ganeval_numba.data.extractors.choice import load_extractor as load_extractor
from ganeval_numba.data.extractors.extraction import Extractor as Extractor
from ganeval_numba.data.images.landmarks import face_measurements as face_measurements
from ganeval_numba.data.images.sets import load_images as load_images
from ganeval_numba.data.loading import load_samples as load_samples
from ganeval_numba.data.samples import Samples as Samples
from ganeval_numba.data.sets import write_statistics as write_statistics
from ganeval_numba.studies.answers import read_study_answers as read_study_answers
