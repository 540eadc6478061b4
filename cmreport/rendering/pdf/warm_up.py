"""A job that does what every report needs once, so that the subprocess can do it while its parent counts."""

from cmreport.rendering.pdf.job import PdfJob

# Fontconfig takes 2 ms to match each size and weight. These are the commonest of styles/page.css, in em.
_REGULAR_SIZES = (1, 0.92, 0.86, 0.92 * 0.92, 0.92 * 0.86)
_BOLD_SIZES = (1, 1.35, 0.92)
_SUMMARY_REGULAR_SIZES = (1, 1.16, 0.92, 0.86, 1.05 * 0.86, 0.92 * 0.86)
_SUMMARY_BOLD_SIZES = (1, 3.4, 2, 1.05, 0.92)


def _format_samples(sizes: tuple[float, ...], weight: int) -> str:
    return "".join(f'<span style="font-size: {size}em; font-weight: {weight}">a</span>' for size in sizes)


def make_warm_up_job(has_short_summary: bool) -> PdfJob:
    """A short summary is set in larger type."""
    html = (
        """<html lang="en" style="font: 9.3pt 'cmreport Inter', Inter, system-ui, sans-serif">"""
        f"{_format_samples(_REGULAR_SIZES, 400)}{_format_samples(_BOLD_SIZES, 600)}"
        f'<p style="font-size: {112 if has_short_summary else 100}%">'
        f"{_format_samples(_SUMMARY_REGULAR_SIZES, 400)}{_format_samples(_SUMMARY_BOLD_SIZES, 600)}"
        '<svg viewBox="0 0 9 9" font-family="cmreport Inter, Inter, sans-serif" font-size="10"><text>a</text></svg>'
    )
    return PdfJob("", html, "2000-01-01T00:00:00Z", {})
