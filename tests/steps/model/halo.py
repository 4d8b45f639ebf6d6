"""What the steps call back."""

calls = []


class Halo:
    def exchange(self, *arrays, width=1):
        calls.append(("exchange", len(arrays), width))
        for each in arrays:
            each[0] = each[-2]

    def start(self, array):
        return Request(array)


class Mirror(Halo):
    def exchange(self, *arrays, width=1):
        for each in arrays:
            each[0] = each[1]


class Request:
    def __init__(self, array):
        self.array = array

    def wait(self):
        self.array[-1] = self.array[1]


def over_all_ranks(value):
    if value < 0:
        raise OSError("the network is down")
    return 2 * float(value)


def meddle(model):
    model.rate += 1
