# Like `tuned`, with c reaching higher for large datasets. docs/field.md says how it was placed.
c: [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0, 100000.0, 1000000.0, 10000000.0]
lam: [0.001, 0.1, 10.0]
p: [0.5]
width: [0.25, 0.7, 2.0]
r: [1.0]
