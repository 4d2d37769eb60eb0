# TRANSITIONAL: import it from `whyso.language.types.notation`.
from whyso.language.types.notation import Reading as Reading
