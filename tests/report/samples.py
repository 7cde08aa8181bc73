"""Data that both the pictures and the page are tried on."""

from pathlib import Path

INSTANCES = Path(__file__).parents[2] / "instances"
ITALIAN = ["Milano", "Milano-Bicocca", "Roma", "Torino", "Napoli", "Bari", "Padova"]
JAPANESE = ["東京", "京都", "大阪", "名古屋", "九州"]
LONG_NAMES = [
    *(f"Università degli Studi di {city}" for city in ITALIAN),
    *(f"国立大学法人{city}大学大学院情報理工学系研究科" for city in JAPANESE),
]
