load_from:
  - python_module: vepcal_assets.definitions
