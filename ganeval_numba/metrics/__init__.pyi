from ganeval_numba.data.moments import Moments as Moments
from ganeval_numba.metrics.catalogue import Metric as Metric
from ganeval_numba.metrics.classifier_tests import AccuracyTest as AccuracyTest
from ganeval_numba.metrics.classifier_tests import AdversarialContest as AdversarialContest
from ganeval_numba.metrics.classifier_tests import BinTest as BinTest
from ganeval_numba.metrics.classifier_tests import classifier_test as classifier_test
from ganeval_numba.metrics.classifier_tests import (
    generative_adversarial_metric as generative_adversarial_metric,
)
from ganeval_numba.metrics.classifier_tests import ndb_test as ndb_test
from ganeval_numba.metrics.classifier_tests import nearest_neighbour_test as nearest_neighbour_test
from ganeval_numba.metrics.conditional import ClassInceptionScores as ClassInceptionScores
from ganeval_numba.metrics.conditional import PerClassFID as PerClassFID
from ganeval_numba.metrics.conditional import RetrievalScores as RetrievalScores
from ganeval_numba.metrics.conditional import class_inception_scores as class_inception_scores
from ganeval_numba.metrics.conditional import gan_test as gan_test
from ganeval_numba.metrics.conditional import gan_train as gan_train
from ganeval_numba.metrics.conditional import per_class_fid as per_class_fid
from ganeval_numba.metrics.conditional import (
    retrieval_precision_recall as retrieval_precision_recall,
)
from ganeval_numba.metrics.distances import geometry_score as geometry_score
from ganeval_numba.metrics.distances import neural_net_divergence as neural_net_divergence
from ganeval_numba.metrics.distances import sliced_wasserstein as sliced_wasserstein
from ganeval_numba.metrics.divergence.divergences import Divergences as Divergences
from ganeval_numba.metrics.divergence.divergences import KLEstimate as KLEstimate
from ganeval_numba.metrics.divergence.divergences import (
    estimate_divergences as estimate_divergences,
)
from ganeval_numba.metrics.divergence.divergences import forward_kl as forward_kl
from ganeval_numba.metrics.divergence.divergences import js_divergence as js_divergence
from ganeval_numba.metrics.divergence.divergences import reverse_kl as reverse_kl
from ganeval_numba.metrics.divergence.known_densities import DensityKL as DensityKL
from ganeval_numba.metrics.divergence.known_densities import density_kl as density_kl
from ganeval_numba.metrics.divergence.likelihood import ParzenEstimate as ParzenEstimate
from ganeval_numba.metrics.divergence.likelihood import (
    average_log_likelihood as average_log_likelihood,
)
from ganeval_numba.metrics.divergence.likelihood import elbo as elbo
from ganeval_numba.metrics.divergence.likelihood import (
    parzen_log_likelihood as parzen_log_likelihood,
)
from ganeval_numba.metrics.divergence.logit_divergences import LogitDivergences as LogitDivergences
from ganeval_numba.metrics.divergence.logit_divergences import (
    divergences_from_logits as divergences_from_logits,
)
from ganeval_numba.metrics.divergence.report_metric import ReportDivergences as ReportDivergences
from ganeval_numba.metrics.divergence.report_metric import report_divergences as report_divergences
from ganeval_numba.metrics.diversity import ModeCoverage as ModeCoverage
from ganeval_numba.metrics.diversity import knn_entropy as knn_entropy
from ganeval_numba.metrics.diversity import mode_coverage as mode_coverage
from ganeval_numba.metrics.diversity import vendi_score as vendi_score
from ganeval_numba.metrics.frechet import fid as fid
from ganeval_numba.metrics.frechet import fid_infinity as fid_infinity
from ganeval_numba.metrics.image.from_files import mse as mse
from ganeval_numba.metrics.image.from_files import power_spectrum as power_spectrum
from ganeval_numba.metrics.image.from_files import psnr as psnr
from ganeval_numba.metrics.image.from_files import spectral_distance as spectral_distance
from ganeval_numba.metrics.image.from_files import ssim as ssim
from ganeval_numba.metrics.image.inception_score import inception_score as inception_score
from ganeval_numba.metrics.image.segmentation import FCNScore as FCNScore
from ganeval_numba.metrics.image.segmentation import fcn_score as fcn_score
from ganeval_numba.metrics.image.spectrum import PowerSpectrum as PowerSpectrum
from ganeval_numba.metrics.kernel_distances import cmmd as cmmd
from ganeval_numba.metrics.kernel_distances import kid as kid
from ganeval_numba.metrics.kernel_tests import EnergyTest as EnergyTest
from ganeval_numba.metrics.kernel_tests import energy_test as energy_test
from ganeval_numba.metrics.kernel_tests import mmd_test as mmd_test
from ganeval_numba.metrics.kernel_tests import two_sample_test as two_sample_test
from ganeval_numba.metrics.latent import DCI as DCI
from ganeval_numba.metrics.latent import dci as dci
from ganeval_numba.metrics.latent import linear_separability as linear_separability
from ganeval_numba.metrics.latent import mig as mig
from ganeval_numba.metrics.latent import perceptual_path_length as perceptual_path_length
from ganeval_numba.metrics.mixing import chain_diagnostics as chain_diagnostics
from ganeval_numba.metrics.novelty.copies import CopiedRows as CopiedRows
from ganeval_numba.metrics.novelty.copies import copied_rows as copied_rows
from ganeval_numba.metrics.novelty.copying import NearestRows as NearestRows
from ganeval_numba.metrics.novelty.copying import authenticity as authenticity
from ganeval_numba.metrics.novelty.copying import data_copying as data_copying
from ganeval_numba.metrics.novelty.copying import nearest_training_rows as nearest_training_rows
from ganeval_numba.metrics.novelty.fld import FLDEstimate as FLDEstimate
from ganeval_numba.metrics.novelty.fld import fld as fld
from ganeval_numba.metrics.novelty.membership import membership as membership
from ganeval_numba.metrics.precision_recall import PRDC as PRDC
from ganeval_numba.metrics.precision_recall import PRDCurve as PRDCurve
from ganeval_numba.metrics.precision_recall import PrecisionRecallCover as PrecisionRecallCover
from ganeval_numba.metrics.precision_recall import prd as prd
from ganeval_numba.metrics.precision_recall import prdc as prdc
from ganeval_numba.metrics.precision_recall import precision_recall_cover as precision_recall_cover
from ganeval_numba.metrics.precision_recall import realism as realism
from ganeval_numba.metrics.tabular.detection import Detection as Detection
from ganeval_numba.metrics.tabular.detection import detection as detection
from ganeval_numba.metrics.tabular.records import ClosestRecords as ClosestRecords
from ganeval_numba.metrics.tabular.records import closest_records as closest_records
from ganeval_numba.metrics.tabular.relations import PairRelations as PairRelations
from ganeval_numba.metrics.tabular.relations import pair_relations as pair_relations
from ganeval_numba.metrics.tabular.shapes import ColumnShapes as ColumnShapes
from ganeval_numba.metrics.tabular.shapes import column_shapes as column_shapes
from ganeval_numba.metrics.tabular.usefulness import usefulness as usefulness
from ganeval_numba.metrics.text.overlap import RougeScores as RougeScores
from ganeval_numba.metrics.text.overlap import bleu as bleu
from ganeval_numba.metrics.text.overlap import distinct_n as distinct_n
from ganeval_numba.metrics.text.overlap import rouge as rouge
from ganeval_numba.metrics.text.overlap import self_bleu as self_bleu
from ganeval_numba.metrics.text.tasks import answer_agreement as answer_agreement
from ganeval_numba.metrics.text.tasks import captioning_bleu as captioning_bleu
from ganeval_numba.metrics.text.tasks import embedding_distance as embedding_distance
from ganeval_numba.metrics.text.tasks import summary_stability as summary_stability
from ganeval_numba.scorecard.monitor import DivergenceMonitor as DivergenceMonitor
from ganeval_numba.studies.design import Staircase as Staircase
from ganeval_numba.studies.observers import simulate_study as simulate_study
from ganeval_numba.studies.scoring import ModelScore as ModelScore
from ganeval_numba.studies.scoring import StudyScores as StudyScores
from ganeval_numba.studies.scoring import bradley_terry as bradley_terry
from ganeval_numba.studies.scoring import hype_infinity as hype_infinity
from ganeval_numba.studies.scoring import hype_time as hype_time
from ganeval_numba.studies.scoring import response_times as response_times
