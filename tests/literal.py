"""The paper's equations, written out with loops and no shortcut. As in the paper, Φ has a column per sample."""

import numpy as np


def hidden_layer(train, rows, width=1.0):
    centres = np.unique(train, axis=0)
    radius = width * np.mean([np.linalg.norm(x - v) for x in train for v in centres])
    return np.array([[np.exp(-np.sum((x - v) ** 2) / (2 * radius**2)) for x in rows] for v in centres])


def scatter_about_means(phi, classes):
    scatter = np.zeros((len(phi), len(phi)))
    for i in range(phi.shape[1]):
        deviation = phi[:, i] - phi[:, classes == classes[i]].mean(axis=1)
        scatter += np.outer(deviation, deviation)
    return scatter


def adjacency(phi, labels, own_class, k=5):
    n = len(labels)
    edges = np.zeros((n, n))
    for i in range(n):
        allowed = [j for j in range(n) if j != i and (labels[j] == labels[i]) == own_class]
        for j in sorted(allowed, key=lambda j: np.sum((phi[:, i] - phi[:, j]) ** 2))[:k]:
            edges[i, j] = edges[j, i] = 1
    return edges


def graph_scatter(phi, labels, own_class):
    edges = adjacency(phi, labels, own_class)
    return phi @ (np.diag(edges.sum(axis=1)) - edges) @ phi.T


def penalty(variant, phi, labels, r):
    identity = np.eye(len(phi))
    if variant in ("elm", "relm"):
        return identity * (variant == "relm")
    if variant in ("mvelm", "mcvelm"):
        return scatter_about_means(phi, labels * (variant == "mcvelm")) + r * identity
    intrinsic = graph_scatter(phi, labels, True)
    if variant == "drelm":
        return intrinsic + r * identity
    between = graph_scatter(phi, labels, False) + r * identity
    if variant == "geelm_published":
        return np.linalg.inv(between) @ intrinsic + r * identity
    values, vectors = np.linalg.eigh(between)
    root = vectors @ np.diag(values**-0.5) @ vectors.T
    return root @ intrinsic @ root + r * identity


def output_weights(variant, phi, labels, c=1.0, lam=0.0, p=0.5, r=0.01):
    """Eqs. 26 and 36, or the pseudo-inverse for plain ELM."""
    targets = np.array([[1.0 if label == k else -1.0 for label in labels] for k in range(labels.max() + 1)])
    if variant == "elm" and lam * (1 - p) == 0:
        return np.linalg.pinv(phi.T, rtol=None) @ targets.T
    ones, identity, q = np.ones((len(phi), len(phi))), np.eye(len(phi)), 1 - p
    dropped = q**2 * (ones - identity) + q * identity
    matrix = (phi @ phi.T) * (ones + lam / c * dropped) + penalty(variant, phi, labels, r) / c
    return np.linalg.solve(matrix, phi @ targets.T)
