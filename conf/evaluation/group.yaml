method: group
