import unittest

import words


class Test(unittest.TestCase):
    def test_words(self):
        self.assertEqual(words.split("Plan, then build!"), ["plan", "then", "build"])
