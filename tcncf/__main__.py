from tcncf.cli import main

main()
