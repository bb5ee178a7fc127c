from factory.cli.main import main

raise SystemExit(main())
