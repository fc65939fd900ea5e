from hardgate.cli.main import main

raise SystemExit(main())
