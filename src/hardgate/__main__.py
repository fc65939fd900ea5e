from hardgate.commands.main import main

raise SystemExit(main())
