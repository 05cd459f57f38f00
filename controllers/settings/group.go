package settings

import (
	"strconv"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/config"
)

// AwaitRole is the line that keeps a member with an empty directory from serving by itself. It is apart
// from the Settings, since it counts only at a start and no running server needs a restart for it.
const AwaitRole = "await-role yes\n"

const announceMemberIP = "announce-member-ip"

const announceAddresses = "announce-addresses"

// Announced is the line that has a server give clients these addresses from its start. A running one is told through admin.
func Announced(addresses config.MemberAddresses) string {
	if len(addresses) == 0 {
		return ""
	}
	return lines(announceAddresses, addresses.String())
}

func announcesPodIP(spec *redkitev1.RedisClusterSpec) bool {
	return spec.Announce == redkitev1.AnnouncePodIP && spec.VoterCount() > 0
}

// SentinelFile renders sentinel.conf. A voter learns of its group through admin.
func SentinelFile(spec *redkitev1.RedisClusterSpec) string {
	return lines(
		"port", strconv.Itoa(SentinelPort),
		"http-port", strconv.Itoa(HTTPPort),
		"dir", DataDir,
		"operator-pass-file", FilesDir+"/"+OperatorPasswordFile,
	) + SentinelChoices(spec)
}

// SentinelChoices is the part of sentinel.conf that follows the spec. A voter restarts to take a change.
func SentinelChoices(spec *redkitev1.RedisClusterSpec) string {
	file := lines(
		"protected-mode", "no",
		"sentinel-require-auth", yesNo(spec.Sentinel.RequireAuth),
		announceMemberIP, yesNo(spec.Announce == redkitev1.AnnouncePodIP),
	)
	if !spec.Auth.Disabled {
		file += lines("requirepass-file", FilesDir+"/"+PasswordFile)
	}
	return file
}

func lines(namesAndValues ...string) (file string) {
	for i := 0; i < len(namesAndValues); i += 2 {
		file += config.Line(namesAndValues[i], namesAndValues[i+1]) + "\n"
	}
	return file
}
