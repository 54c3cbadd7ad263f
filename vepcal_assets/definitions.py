"""The Dagster entry point. It reads $VEPCAL_CONFIG, or else ./vepcal.toml."""

from vepcal_assets.pipeline.build import build_definitions
from vepcal_assets.settings import load_settings, settings_path

defs = build_definitions(load_settings(), settings_path())
