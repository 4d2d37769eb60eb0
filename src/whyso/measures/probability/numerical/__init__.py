"""Answers that have no closed form, estimated from simulated worlds.

engine       the step of a plan, and its posterior
script       for one case, the order in which worlds are drawn and weighed
evidence     how well each world fits one piece of evidence
inversion    evidence on a quantity, traced down to a draw that can be made to fit it
worlds       the one forward sampler: a column of worlds for each random node
draws        a value of each kind of random source, from a normal score
proposals    where the scores come from, and how that is fitted to the evidence
estimation   importance sampling or a particle filter, and whether either can be trusted
figures      estimates and their errors, from weighted worlds
tables       what is too wide to tabulate; and for such models `cases`, for `sample`, and `chains`, for Gibbs
core         the discrete part under the evidence, for those two
"""
