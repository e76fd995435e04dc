from worldream.cli import main

main()
