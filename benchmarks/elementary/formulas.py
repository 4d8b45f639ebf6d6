"""Published formulas of the atmosphere's physics, in SI units. Each peer runs this one source."""

import dace
import numpy as np

N = dace.symbol("N")
Field = dace.float64[N]


@dace.program
def exner(rho: Field, t: Field, out: Field):
    """The equation of state of a non-hydrostatic model (Zängl et al. 2015)."""
    out[:] = np.exp(0.4 * np.log(287.04e-5 * rho * t))


@dace.program
def vapour_pressure(t: Field, out: Field):
    """At saturation, over ice and over water (Murphy and Koop 2005, equations 7 and 10)."""
    log_t = np.log(t)
    ice = 9.550426 - 5723.265 / t + 3.53068 * log_t - 0.00728332 * t
    warm = np.tanh(0.0415 * (t - 218.8)) * (53.878 - 1331.22 / t - 9.44523 * log_t + 0.014025 * t)
    water = 54.842763 - 6763.22 / t - 4.210 * log_t + 0.000367 * t + warm
    out[:] = np.exp(np.where(t < 273.15, ice, water))


@dace.program
def equivalent_temperature(t: Field, p: Field, qv: Field, out: Field):
    """The equivalent potential temperature (Bolton 1980, equations 21 and 43)."""
    e = 0.01 * p * qv / (0.622 + qv)
    lifted = 2840.0 / (3.5 * np.log(t) - np.log(e) - 4.805) + 55.0
    moist = np.exp((3376.0 / lifted - 2.54) * qv * (1.0 + 0.81 * qv))
    out[:] = t * (1e5 / p) ** (0.2854 * (1.0 - 0.28 * qv)) * moist


@dace.program
def warm_rain(t: Field, p: Field, rho: Field, qv: Field, qr: Field, out: Field):
    """Kessler's accretion, evaporation and fall of rain (Klemp and Wilhelmson 1978)."""
    saturated = 380.0 / p * np.exp(17.27 * (t - 273.0) / (t - 36.0))
    rain = 1e-3 * rho * qr
    ventilation = 1.6 + 124.9 * rain**0.2046
    deficit = np.maximum(1.0 - qv / saturated, 0.0)
    evaporation = deficit * ventilation * rain**0.525 / (5.4e5 + 2.55e8 / (p * saturated))
    fall = 36.34 * rain**0.1346 * np.sqrt(1.2 / rho)
    out[:] = 2.2e-3 * qr**0.875 - evaporation / (1e-3 * rho) - fall * qr / 100.0


@dace.program
def surface_layer(zeta: Field, out: Field):
    """The stability function of momentum (Paulson 1970; Beljaars and Holtslag 1991)."""
    x = (1.0 - 16.0 * np.minimum(zeta, 0.0)) ** 0.25
    out[:] = np.where(
        zeta < 0.0,
        np.log((1.0 + x) ** 2 * (1.0 + x**2) / 8.0) - 2.0 * np.arctan(x) + np.pi / 2.0,
        -zeta - 0.667 * (zeta - 5.0 / 0.35) * np.exp(-0.35 * zeta) - 0.667 * 5.0 / 0.35,
    )


@dace.program
def sunshine(latitude: Field, hour_angle: Field, out: Field):
    """On a clear day at the solstice (Haurwitz 1945)."""
    high = 0.3977 * np.sin(latitude) + 0.9175 * np.cos(latitude) * np.cos(hour_angle)
    cos_zenith = np.maximum(high, 1e-3)
    out[:] = 1098.0 * cos_zenith * np.exp(-0.057 / cos_zenith)
