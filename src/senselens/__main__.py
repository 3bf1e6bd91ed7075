from senselens.cli.app import main

main()
