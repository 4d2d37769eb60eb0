# TRANSITIONAL
from whyso.apps.web.jobs.outline import Outline as Outline
