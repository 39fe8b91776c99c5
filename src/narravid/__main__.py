from narravid.cli import main

main()
