from gt_aot.cli import main

raise SystemExit(main())
