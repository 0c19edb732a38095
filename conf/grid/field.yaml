# The default. λ and p act almost only through λ·p·(1 − p), so one p is enough beside a wide λ.
c: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0, 100000.0]
lam: [0.001, 0.1, 10.0]
p: [0.5]
width: [0.3, 1.0, 3.0]
r: [0.01, 1.0]
