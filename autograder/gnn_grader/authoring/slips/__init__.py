"""Works out what wrong answers return: the key's mistakes, the catalogue's, and pairs of them."""
