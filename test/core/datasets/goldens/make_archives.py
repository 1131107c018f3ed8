"""Writes the archives and the workbook. Run it in this folder with the `tables` environment."""

import bz2
import datetime
import lzma
import zipfile

import openpyxl

chat = open("chat.jsonl", "rb").read()
open("chat.jsonl.xz", "wb").write(lzma.compress(chat))
open("sha256.jsonl.xz", "wb").write(lzma.compress(chat, check=lzma.CHECK_SHA256))
open("chat.jsonl.bz2", "wb").write(bz2.compress(chat))

with zipfile.ZipFile("chat.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("chat/train.jsonl", chat)
    archive.writestr("__MACOSX/chat/._train.jsonl", b"\0\5")
    archive.write("chat.parquet", "chat/test.parquet")

book = openpyxl.Workbook()
book.active.title = "Questions"
for row in [
    ["Exported questions"],
    [],
    ["question", "answer", "score", "day"],
    [' Say "é",\r\nthen 你好 ', 4, 0.1 + 0.2, datetime.date(2024, 1, 2)],
    [],
    ["True?", True, 5, None],
]:
    book.active.append(row)
for row in [["text"], ["007"]]:
    (book["test"] if "test" in book else book.create_sheet("test")).append(row)
book.save("book.xlsx")
