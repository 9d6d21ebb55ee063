"""Fit the Hellinger estimator to the radial velocities of bright stars, summarise it, and save a picture."""

import matplotlib.pyplot as plt

import rdens

res = rdens.KDEConvex(rdens.datasets.star_velocities(), alpha=0.5).fit()
print(res.summary())

figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
res.plot(ax=axes[0, 0], log="").set_title("The fitted density")
res.plot(ax=axes[0, 1], level=0.95).set_title("Its tails, on a logarithmic axis")
res.plot("cdf", ax=axes[1, 0]).set_title("The distribution function")
res.plot("certificate", ax=axes[1, 1]).set_title("The proof of optimality: h is never below 0")
for ax in axes.flat:
    ax.set_xlabel("radial velocity (km/s)")
figure.savefig("demo.png", dpi=110)
print("Saved demo.png")
