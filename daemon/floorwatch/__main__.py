from floorwatch.cli import main

main()
