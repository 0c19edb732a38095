# Like `field`, with c reaching lower. docs/imbalanced.md says why.
c: [1.0e-5, 1.0e-4, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1.0e3, 1.0e4, 1.0e5, 1.0e6, 1.0e7]
lam: [0.001, 0.1, 10.0]
p: [0.5]
width: [0.25, 0.7, 2.0]
r: [1.0]
