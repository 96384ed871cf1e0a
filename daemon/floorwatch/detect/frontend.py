"""Every number between the samples and the encoder. A model's manifest carries its own."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_AFTER_S = 1.2  # leaves 0.3 s of an alarm's 1.5 s for capture and delivery


class FrontEnd(BaseModel):
    """Times are counted in hops; a log-mel frame is two hops long."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rate_hz: int = Field(8000, ge=1000, le=48000)
    hop: int = Field(160, ge=16, description="samples")
    before_hops: int = Field(35, ge=4, le=500, description="an event's window starts this long before the impact")
    after_hops: int = Field(46, ge=4, description="and ends this long after it")

    low_band_samples: int = Field(10, ge=1, description="the gate's low band averages this many samples")
    peak_hops: int = Field(15, ge=1, description="an impact is the loudest moment this far to either side")
    floor_quantile: float = Field(0.3, ge=0, lt=1, description="of the window's levels")
    rise_db: float = Field(8.0, ge=0, description="an impact stands this far above the floor")

    bands: int = Field(40, ge=1, le=256)
    low_hz: float = Field(20.0, ge=0)
    high_hz: float = Field(3600.0, gt=0, description="below where resamplers and codecs start to differ")
    range_db: float = Field(70.0, gt=0, description="what lies further below the loudest cell is cut off")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.after_hops * self.hop_s > MAX_AFTER_S:
            raise ValueError(f"after_hops may span at most {MAX_AFTER_S} s")
        if self.hop % self.low_band_samples:
            raise ValueError("low_band_samples must divide hop")
        if self.peak_hops + 3 > min(self.before_hops, self.after_hops):
            raise ValueError("peak_hops must be at least 3 less than before_hops and after_hops")
        if not self.low_hz < self.high_hz <= self.rate_hz / 2:
            raise ValueError("high_hz must lie between low_hz and half of rate_hz")
        return self

    @property
    def hop_s(self) -> float:
        return self.hop / self.rate_hz

    @property
    def window_hops(self) -> int:
        return self.before_hops + self.after_hops

    @property
    def window_samples(self) -> int:
        return self.window_hops * self.hop

    @property
    def impact_sample(self) -> int:
        """Where the impact lies in an event's window."""
        return self.before_hops * self.hop

    @property
    def frames(self) -> int:
        return self.window_hops - 1
