"""Loads the logo as a data URL."""

import base64
import io
from pathlib import Path

lazy from PIL import Image, ImageOps

from cmreport.exceptions import CmreportError

MAX_LOGO_BYTES = 2_000_000
_LOGO_KEY = ("output", "logo")


def encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def load_logo_data_url(path: Path, display_path: str) -> str:
    if not path.is_file():
        raise CmreportError("logo-not-found", t'there is no logo file "{display_path}".', key=_LOGO_KEY)
    if path.stat().st_size > MAX_LOGO_BYTES:
        message = t"{display_path} exceeds the limit of {MAX_LOGO_BYTES // 10**6} MB for a logo."
        raise CmreportError("logo-too-large", message, key=_LOGO_KEY)
    content = path.read_bytes()
    if path.suffix.lower() == ".svg" and b"<svg" in content:
        return encode_data_url("image/svg+xml", content)
    try:
        return encode_raster_image(content)
    except OSError, Image.DecompressionBombError:
        message = t"{display_path} is not a complete PNG, JPEG or SVG image."
        raise CmreportError("logo-invalid", message, key=_LOGO_KEY) from None


def encode_raster_image(content: bytes) -> str:
    """Return a PNG or JPEG as a data URL. CMYK becomes RGB, because the PDF/A output intent is sRGB."""
    with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
        image.load()
        if image.mode == "CMYK":
            ImageOps.exif_transpose(image).convert("RGB").save(converted := io.BytesIO(), "JPEG", quality=95)
            content = converted.getvalue()
        return encode_data_url("image/png" if image.format == "PNG" else "image/jpeg", content)
