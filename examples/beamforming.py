"""An MVDR beamformer: a line of microphones hears a faint chirp through two loud jammers.

Each frequency of the short-time spectrum gets the weights that pass the chirp's direction
unchanged and let through as little else as they can. Writes a picture of the three spectrograms.
"""

import argparse
import math

import argand as ag
from argand import picture

RATE, SPEED_OF_SOUND, SPACING = 16000, 343, 0.04  # Hz, m/s, m.
N_FFT = 512
WINDOW = ag.hann_window(N_FFT)


def steering(length, microphones, degrees):
    """How a plane wave's frequencies are delayed at each microphone: (frequencies, microphones)."""
    delays = ag.arange(microphones) * SPACING * math.sin(math.radians(degrees)) / SPEED_OF_SOUND
    return ag.cis(-2 * math.pi * ag.outer(ag.fft.rfftfreq(length, 1 / RATE), delays))


def hear(sound, microphones, degrees):
    """The microphones cut off below 400 Hz, where so short a line cannot tell directions."""
    passed = ag.fft.rfft(sound) * (ag.fft.rfftfreq(sound.size, 1 / RATE) > 400)
    delayed = passed * steering(sound.size, microphones, degrees).T
    return ag.fft.irfft(delayed, sound.size)


def mvdr(spectra, direction):
    """The weights R^-1 d / (d^H R^-1 d), for spectra shaped (microphones, frequencies, frames)."""
    snapshots = spectra.swapaxes(0, 1)
    covariance = snapshots @ snapshots.mH
    # A little loading keeps the chirp, which the covariance also holds, from cancelling itself.
    loading = 1e-3 * ag.mean(ag.real(ag.linalg.diagonal(covariance)), axis=-1)
    loaded = covariance + loading[:, None, None] * ag.eye(len(spectra))
    weights = ag.linalg.solve(loaded, direction[..., None])[..., 0]
    return weights / ag.vecdot(direction, weights)[:, None]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--microphones", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("-o", "--output", default="beamforming.png")
    options = parser.parse_args()

    generator, count = ag.random.default_rng(0), options.microphones
    t = ag.arange(int(options.seconds * RATE)) / RATE
    chirp = 0.5 * ag.sin(2 * math.pi * t * (500 + 1500 * t / options.seconds))
    target = hear(chirp, count, 10)
    noise = generator.normal(0, 0.05, target.shape)
    for degrees in (-40, 55):
        noise += hear(generator.normal(0, 3, t.shape), count, degrees)

    def spectra(x):
        return ag.stft(x, N_FFT, window=WINDOW)

    def beamform(weights, x):
        return ag.istft(ag.vecdot(weights.T[..., None], spectra(x), axis=0), N_FFT, window=WINDOW)

    def decibels(wanted, unwanted):
        return 10 * math.log10(ag.var(wanted) / ag.var(unwanted))

    direction = steering(N_FFT, count, 10)
    methods = {"delay and sum": direction / count, "MVDR": mvdr(spectra(target + noise), direction)}
    before = decibels(target[0], noise[0])
    print(f"one microphone: SNR {before:.1f} dB")
    sounds = {"one microphone": target[0] + noise[0]}
    for name, weights in methods.items():
        sounds[name] = beamform(weights, target + noise)
        # Distortion of the chirp counts as noise.
        after = decibels(chirp, sounds[name] - chirp[: sounds[name].size])
        print(f"{name}: SNR {after:.1f} dB, a gain of {after - before:.1f} dB")

    panels = [
        picture.render(spectra(x)[::-1], "log", peak=200, decibels=50) for x in sounds.values()
    ]
    picture.save_png(options.output, picture.montage(panels, columns=3, labels=list(sounds)))


if __name__ == "__main__":
    main()
