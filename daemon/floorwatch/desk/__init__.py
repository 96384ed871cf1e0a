"""The night desk: one page for all the flats on a broker. It stores nothing, so any number of desks agree."""
