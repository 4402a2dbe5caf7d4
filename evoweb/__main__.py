from evoweb.cli import main

main()
