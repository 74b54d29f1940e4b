"""Write a file, read it, and give the result as plain values that a test can spell out."""

import openpyxl

from monitor.settings.files import FileFormat
from monitor.sources.files.reader import read_file


def plain(table):
    return {
        name: {f"{day:%Y-%m-%d}": value for day, value in values.items()}
        for name, values in table.series.items()
    }


def write_text(folder, text):
    path = folder / "prices.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read_text(folder, text, **settings):
    return plain(read_file(write_text(folder, text), FileFormat(**settings)))


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
