"""What a figure supports, in a plain sentence. The sentences follow the interval, not the point."""

from annotation.stats.alpha import Agreement
from annotation.stats.estimates import SIGNIFICANCE, Estimate

# Krippendorff's thresholds (Content Analysis, 2004).
TENTATIVE, RELIABLE = 0.667, 0.8


def read_alpha(result: Agreement) -> str:
    alpha, low, high = result.alpha, result.low, result.high
    if alpha is None or low is None or high is None:
        return f"Undefined. {result.reason}"
    if low >= RELIABLE:
        return "Reliable: raters agree well enough to draw conclusions from single ratings."
    if low >= TENTATIVE:
        return "Raters agree well enough for tentative conclusions."
    if high >= TENTATIVE:
        if low <= 0:
            return "Too few items to tell: agreement could be anything from chance to good."
        return "Above chance, but it takes more items to tell whether agreement is good enough (0.667)."
    sentence = (
        "Agreement can't be told from chance."
        if low <= 0 <= high
        else "Raters agree less than chance would have them."
        if high < 0
        else "Above chance, but too low to rely on a single rater (0.667)."
    )
    if (result.raw_agreement or 0) >= 0.7:
        sentence += " Most scores are the same, which holds alpha down even though raters mostly match."
    return sentence


def read_correlation(result: Estimate) -> str:
    rho, low, high = result.value, result.low, result.high
    if rho is None or low is None or high is None:
        return f"Undefined. {result.reason}"
    if low <= 0 <= high:
        if max(-low, high) < 0.3:
            return "If the metric follows the scores at all, it does so weakly."
        return "These items don't show whether the metric follows the scores."
    least = min(abs(low), abs(high))
    strength = "strongly" if least >= 0.7 else "at least moderately" if least >= 0.4 else "at least weakly"
    return f"Higher values go with {'higher' if rho > 0 else 'lower'} scores, {strength}."


def read_advantage(metric: str, other: str, gap: Estimate, corrected_p: float | None) -> str:
    if gap.value is None or corrected_p is None:
        return gap.reason or ""
    if corrected_p >= SIGNIFICANCE:
        return "Neither is shown to be better."
    return f"{metric if gap.value > 0 else other} is better."
