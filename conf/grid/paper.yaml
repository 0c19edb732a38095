# The DropELM paper's grid. It leaves r open: docs/methods.md says how 0.01 was chosen.
c: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
lam: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
p: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
width: [1.0]
r: [0.01]
