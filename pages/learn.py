"""Lessons, the lecture, claims, the glossary, exercises and worksheets."""

from app import page
from app.views.learn import returning, worksheet

returning.arrive()
worksheet.keep_seed_apart()
page.show("learn")
returning.remember()
