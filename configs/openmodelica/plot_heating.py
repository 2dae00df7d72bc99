"""Compares the heating plant's loop with a boiler that never answers, and draws heating.png."""

import matplotlib.pyplot as plt
import pandas as pd

import gridoxide

alone = gridoxide.run("heating.toml")
loop = pd.read_csv("build/HeatingLoop_res.csv")
minutes, freq, stored = loop["time"] / 60, loop["grid.system_freq"], loop["plant.stored"]
arriving = loop["plant.supplyPipe[10]"]
print(f"Lowest frequency: {alone['system.freq'].min():.2f} Hz alone, {freq.min():.2f} Hz in loop")
print(f"Heat in the store: {stored[0]:.1f} MWh at first, {stored.min():.1f} MWh at least")
print(f"Water reaching the town: {arriving[0]:.1f} C at first, {arriving.min():.1f} C at least")

figure, axes = plt.subplots(3, sharex=True, layout="constrained", figsize=(6.4, 6.4))
axes[0].plot(alone.t / 60, alone["system.freq"], color="grey", label="boiler left on")
axes[0].plot(minutes, freq, label="boiler answers")
axes[0].set(ylabel="Frequency, Hz")
axes[1].plot(minutes, loop["grid.port_boiler_p_drawn"])
axes[1].set(ylabel="Boiler's power, MW")
for layer in (1, 4, 7, 10):
    axes[2].plot(minutes, loop[f"plant.store[{layer}]"], label=f"layer {layer}")
axes[2].plot(minutes, arriving, "k--", label="at the town")
axes[2].set(xlabel="Time, min", ylabel="Temperature, °C", ylim=(39, 93))
axes[0].legend()
axes[2].legend(ncols=5, loc="lower center", fontsize="small", columnspacing=1)
figure.savefig("heating.png")
