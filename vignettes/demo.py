"""Fit the radial velocities of bright stars, print the summary and save a picture."""

import matplotlib.pyplot as plt

import rdens

res = rdens.KDEConvex(rdens.datasets.star_velocities()).fit()
print(res.summary())

figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
for kind, ax in zip(["density", "transform", "cdf", "certificate"], axes.flat, strict=True):
    res.plot(kind, ax=ax).set_xlabel("radial velocity (km/s)")
figure.savefig("demo.png", dpi=110)
print("Saved demo.png")
