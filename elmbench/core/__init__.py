"""Arrays in, arrays out.

Notation throughout: `H` is the N×L hidden layer (a row per sample), `T` the N×C targets, `G = HᵀH`,
`B = HᵀT` and `D = diag(G)`. `p` is the probability that a unit is kept, and `q = 1 − p`.
"""
