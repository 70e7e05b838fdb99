from tcncf.cli.main import main

main()
