site_name: gt-aot
site_dir: build/site
strict: true
theme: readthedocs
hooks: [docs/site_hooks.py]
exclude_docs: "*.py"
validation: { anchors: warn, omitted_files: warn, unrecognized_links: warn }
nav:
  - Start: index.md
  - Your model:
      - recording.md
      - activation.md
      - building.md
      - backends.md
      - clusters.md
      - gpu.md
  - Stencils: [dace.md, gt4py-next.md, gt4py-backend.md, gt4py-cartesian.md, python.md]
  - Fortran, C and C++: [steps.md, fortran.md, c-and-cpp.md, linking.md]
  - When it goes wrong: [errors.md, debugging.md, profiling.md]
  - Reference:
      - settings.md
      - command.md
      - reproducibility.md
      - compatibility.md
      - performance.md
      - glossary.md
  - Inside: [contributing.md, architecture.md, kernels.md, ir.md]
