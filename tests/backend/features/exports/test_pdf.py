"""Fonts and page fitting in rendered PDFs."""

import io
import threading

import pytest
from pypdf import PdfReader

from headscarp.progress import Progress
from headscarp_backend.features.exports import fonts, pdf
from tests.support.publications import extract_pdf_pages


def test_other_scripts_use_noto_fonts():
    document = pdf.render_pdf("Title", "Footer", [pdf.build_paragraph("ภูเขา भूमि")])
    page_fonts = PdfReader(io.BytesIO(document)).pages[0]["/Resources"]["/Font"]
    assert any("Devanagari" in page_fonts[name]["/BaseFont"] for name in page_fonts)
    assert "boxes" not in extract_pdf_pages(document)[0]


def test_footer_reports_missing_fonts_if_installation_is_not_allowed(monkeypatch, tmp_path):
    monkeypatch.setenv("HEADSCARP_PROGRAMS_DIR", str(tmp_path))
    monkeypatch.setitem(fonts._MARKER_FAMILIES, fonts._NOTO_CJK, "A family that no host has")
    document = pdf.render_pdf("Title", "Footer", [pdf.build_paragraph("山")], allow_install=False)
    assert "boxes" in extract_pdf_pages(document)[0]
    assert not list(tmp_path.iterdir())


def test_single_page_scales_long_content_without_truncating_it():
    blocks = [pdf.build_paragraph(f"Paragraph {index}. " + "Some words. " * 40) for index in range(30)]
    (text,) = extract_pdf_pages(pdf.render_pdf("Title", "Footer", blocks, single_page=True))
    assert "Paragraph 29." in text


def test_cancellation_does_not_wait_for_a_stalled_font_installation(monkeypatch):
    is_released = threading.Event()
    has_returned = threading.Event()

    def install_fonts(*_):
        is_released.wait(30)
        has_returned.set()

    def cancel(*_):
        raise InterruptedError

    monkeypatch.setitem(fonts._MARKER_FAMILIES, fonts._NOTO_CJK, "A family that no host has")
    monkeypatch.setattr(fonts, "ensure_installed", install_fonts)
    with pytest.raises(InterruptedError):
        pdf.render_pdf("Title", "Footer", [pdf.build_paragraph("山")], Progress(cancel))
    assert not has_returned.is_set()
    is_released.set()
    assert has_returned.wait(30)
