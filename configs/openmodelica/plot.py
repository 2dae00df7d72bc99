"""Compares the battery's loop with the grid on its own, and draws battery.png."""

import matplotlib.pyplot as plt
import pandas as pd

import gridoxide

alone = gridoxide.run("study.toml")
loop = pd.read_csv("build/BatteryLoop_res.csv")
freq = loop["grid.system_freq"]
print(f"Lowest frequency: {alone['system.freq'].min():.2f} Hz alone, {freq.min():.2f} Hz in loop")

figure, (top, bottom) = plt.subplots(2, sharex=True, layout="constrained")
top.plot(alone.t, alone["system.freq"], color="grey", label="grid alone")
top.plot(loop["time"], freq, label="with the battery")
top.set(ylabel="Frequency, Hz")
top.legend()
bottom.plot(loop["time"], -loop["battery.p"])
bottom.set(xlabel="Time, s", ylabel="Battery's output, MW")
figure.savefig("battery.png")
