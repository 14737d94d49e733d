"""THEME in slow, obvious NumPy. It shares no code with the package, which it checks.

Nothing is compressed: hat matrices are rows × rows. Components are kept at length 1.
"""

import numpy as np
import pandas as pd

RANK_TOLERANCE = 1e-6


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=0)


def by_theme(setting, theme, default):
    return setting.get(theme, default) if isinstance(setting, dict) else setting


class Twin:
    """A model at its start, the principal components. `fit` sweeps it to a fixed point."""

    def __init__(
        self,
        data,
        themes,
        equations,
        n_components=2,
        *,
        covariates=(),
        strength=1.0,
        focus=None,
        ridge=0.1,
        shrinkage=0.0,
        sample_weight=None,
    ):
        self.themes, self.equations, self.covariates = themes, equations, covariates
        self.strength, self.focus, self.ridge, self.shrinkage = strength, focus, ridge, shrinkage
        weights = np.ones(len(data)) if sample_weight is None else np.asarray(sample_weight)
        weights = weights / weights.sum()
        self.root = np.sqrt(weights)[:, None]
        self.mean, self.scale, self.Z, self.floor, self.components = {}, {}, {}, {}, {}
        for theme in sorted(set(equations).union(*equations.values())):
            values = data[themes[theme]].to_numpy(float)
            self.mean[theme] = weights @ values
            self.scale[theme] = np.sqrt(weights @ (values - self.mean[theme]) ** 2)
            self.Z[theme] = self.root * (values - self.mean[theme]) / self.scale[theme]
            if theme not in covariates:
                left, singular, _ = np.linalg.svd(self.Z[theme], full_matrices=False)
                self.floor[theme] = RANK_TOLERANCE * singular[0]
                rank = np.sum(singular > self.floor[theme])
                count = min(by_theme(n_components, theme, 2), rank)
                self.components[theme] = left[:, :count].copy()

    def hat(self, dependent, components):
        """The ridge hat matrix of an equation's covariates and of the given components."""
        blocks, penalties = [], []
        for theme in self.equations[dependent]:
            is_covariate = theme in self.covariates
            blocks.append(self.Z[theme] if is_covariate else components[theme])
            penalties += [0.0 if is_covariate else self.ridge] * blocks[-1].shape[1]
        D = np.hstack(blocks)
        return D @ np.linalg.pinv(D.T @ D + np.diag(penalties), rcond=1e-12) @ D.T

    def deflated(self, theme, k):
        """The theme without its first k components, and a basis of the directions left in it."""
        L = self.components[theme][:, :k]
        X = self.Z[theme] - L @ L.T @ self.Z[theme]
        _, singular, right = np.linalg.svd(X, full_matrices=False)
        return X, right[singular > self.floor[theme]].T

    def direction(self, theme, k):
        """The unit vector u that gives component k from the deflated theme."""
        X, basis = self.deflated(theme, k)
        return unit(basis @ np.linalg.pinv(X @ basis) @ self.components[theme][:, k])

    def structure(self, theme, V, u):
        """S(u), the vector ∇S/(2aS), and a."""
        a = by_theme(self.focus, theme, None)
        if a is None:
            return u @ V @ u, V @ u / (u @ V @ u), 1
        S = np.sum(((V @ u) ** 2) ** a)
        return S, V @ (((V @ u) ** 2) ** (a - 1) * (V @ u)) / S, a

    def ratios(self, theme, k, X):
        """One pair (T, W) for each equation that involves the theme."""
        L, V = self.components[theme][:, :k], X.T @ X
        pairs = []
        for dependent, predictors in self.equations.items():
            if theme == dependent:
                P = self.hat(dependent, self.components)
                pairs.append((np.trace(L.T @ P @ L) * V + X.T @ P @ X, V))
            elif theme in predictors:
                H = self.hat(dependent, {**self.components, theme: L})
                G, E = self.components[dependent], X - H @ X
                W = X.T @ E + self.ridge * V
                pairs.append((np.trace(G.T @ H @ G) * W + E.T @ G @ G.T @ E, W))
        return pairs

    def update(self, theme, k):
        """Raise one component's criterion by fixed-point steps, halved where it would fall."""
        X, _ = self.deflated(theme, k)
        V, pairs = X.T @ X, self.ratios(theme, k, X)
        alpha = by_theme(self.strength, theme, 1.0) * len(pairs)

        def log_c(u):
            fits = [np.log((u @ T @ u) / (u @ W @ u)) for T, W in pairs]
            return alpha * np.log(self.structure(theme, V, u)[0]) + sum(fits)

        u = self.direction(theme, k)
        for _ in range(10):  # sweeps repeat, so a few steps are enough
            _, s, a = self.structure(theme, V, u)
            M = alpha * a * np.eye(len(u)) + sum(W / (u @ W @ u) for _, W in pairs)
            pull = alpha * a * s + sum(T @ u / (u @ T @ u) for T, _ in pairs)
            step = np.linalg.solve(M, pull) - u
            before = log_c(u)
            while log_c(unit(u + step)) < before - 1e-12 and np.linalg.norm(step) > 1e-12:
                step /= 2
            u = unit(u + step)
            if np.linalg.norm(step) < 1e-11:
                break
        self.components[theme][:, k] = unit(X @ u)

    def sweep(self):
        """Update every component once, and return the largest move."""
        moves = []
        for theme, components in self.components.items():
            for k in range(components.shape[1]):
                old = components[:, k].copy()
                self.update(theme, k)
                moves.append(np.linalg.norm(components[:, k] - old))
        return max(moves)

    def fit(self):
        for _ in range(2000):
            if self.sweep() < 1e-9:
                return self
        raise AssertionError("The twin did not converge.")

    def move_to(self, scores):
        """Take the components from scores by theme."""
        for theme, components in self.components.items():
            if components.size:
                self.components[theme] = self.root * np.asarray(scores[theme])
        return self

    def criterion(self):
        total = 0.0
        for dependent, predictors in self.equations.items():
            thematic = [theme for theme in predictors if theme not in self.covariates]
            G = self.components[dependent]
            K = max(1, sum(self.components[theme].shape[1] for theme in thematic))
            fit = np.trace(G.T @ self.hat(dependent, self.components) @ G)
            total += np.log(fit / np.sqrt(K * G.shape[1]))
            for theme in [dependent, *thematic]:
                for k in range(self.components[theme].shape[1]):
                    X, _ = self.deflated(theme, k)
                    S, _, _ = self.structure(theme, X.T @ X, self.direction(theme, k))
                    total += by_theme(self.strength, theme, 1.0) * np.log(S)
        return total

    def signed(self, theme):
        """Components, each turned so that its most correlated column correlates positively."""
        components = self.components[theme].copy()
        for component in components.T:
            correlations = dict(zip(self.themes[theme], self.Z[theme].T @ component, strict=True))
            largest = max(map(abs, correlations.values()))
            first = min(name for name, r in correlations.items() if abs(r) > largest - 1e-9)
            component *= np.sign(correlations[first])
        return components

    def scores(self, theme):
        return self.signed(theme) / self.root

    def correlations(self, theme):
        return self.Z[theme].T @ self.signed(theme)

    def weights(self, theme):
        return np.linalg.pinv(self.Z[theme], rcond=RANK_TOLERANCE) @ self.signed(theme)

    def predict_theme(self, dependent, data):
        """One equation's predictions from the predictor columns in `data`."""
        training, new, penalties = [], [], []
        for theme in self.equations[dependent]:
            is_covariate = theme in self.covariates
            R = np.eye(len(self.themes[theme])) if is_covariate else unit(self.weights(theme))
            values = data[self.themes[theme]].to_numpy(float)
            training.append(self.Z[theme] @ R)
            new.append((values - self.mean[theme]) / self.scale[theme] @ R)
            penalties += [0.0 if is_covariate else self.shrinkage] * R.shape[1]
        D = np.hstack(training)
        slopes = np.linalg.pinv(D.T @ D + np.diag(penalties), rcond=1e-12) @ D.T @ self.Z[dependent]
        predicted = self.mean[dependent] + np.hstack(new) @ slopes * self.scale[dependent]
        return pd.DataFrame(predicted, index=data.index, columns=self.themes[dependent])

    def predict(self, data):
        return pd.concat([self.predict_theme(theme, data) for theme in self.equations], axis=1)
